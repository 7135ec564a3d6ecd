declare module "*.lua" {
  const source: string;
  export default source;
}

declare module "*.sh" {
  const source: string;
  export default source;
}

declare module "*.awk" {
  const text: string;
  export default text;
}

declare module "*.mjs" {
  const source: string;
  export default source;
}

declare module "*.cjs" {
  const source: string;
  export default source;
}

declare module "*.py" {
  const source: string;
  export default source;
}

declare module "*.pl" {
  const source: string;
  export default source;
}
