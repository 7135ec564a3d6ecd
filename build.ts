// bun build.ts                        this machine's binary, dist/overseer-mcp
// bun build.ts bundle                 the npm package's one file, for Node, Bun and Deno
// bun build.ts release [PLATFORM…]    an archive for each platform, and their SHA-256 sums, in dist/release

import { chmodSync, copyFileSync, existsSync, mkdirSync, readdirSync, renameSync, rmSync } from "node:fs";
import process from "node:process";
import { $ } from "bun";
import manifest from "./package.json" with { type: "json" };

const ENTRY = "src/main.ts";
const LICENSES = "dist/THIRD-PARTY-LICENSES";
const HERE = `${process.platform}-${process.arch}`;
/** Ours, and the name of Bun's npm package for it. */
const PLATFORMS: Record<string, string> = {
  "darwin-arm64": "darwin-aarch64",
  "darwin-x64": "darwin-x64",
  "linux-arm64": "linux-aarch64",
  "linux-x64": "linux-x64",
};
const FLAGS = [
  ...["--compile", "--trim", "--trim-locales=en", "--minify", "--compile-exec-argv=--expose-gc"],
  // The binary starts in the user's project, whose .env and preloads are none of its business.
  ...["--no-compile-autoload-dotenv", "--no-compile-autoload-bunfig"],
];

async function compile(outfile: string, platform = HERE): Promise<void> {
  // --aot gives the smallest and quickest binary, but cannot cross-compile.
  const flags =
    platform === HERE
      ? ["--aot", "--no-compile-function-source"]
      : [
          "--bytecode",
          "--format=esm",
          `--target=bun-${platform}`,
          `--compile-executable-path=${await runtime(platform)}`,
        ];
  // A binary that is running cannot be written to, but it can be replaced.
  await $`${process.execPath} build ${ENTRY} ${FLAGS} ${flags} --outfile ${outfile}-new`.quiet();
  renameSync(`${outfile}-new`, outfile);
}

async function licenses(inputs: string[]): Promise<string> {
  const folders = new Set(inputs.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
  const texts = [...folders].sort().map(async (folder) => {
    const { name, version, license } = await Bun.file(`${folder}/package.json`).json();
    const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
    return `${name} ${version} (${license})\n\n${file ? await Bun.file(`${folder}/${file}`).text() : ""}`;
  });
  const bun =
    "The standalone binaries also hold the Bun runtime: https://github.com/oven-sh/bun/blob/main/LICENSE.md\n";
  return [bun, ...(await Promise.all(texts))].join(`\n${"-".repeat(80)}\n`);
}

async function bundle(): Promise<void> {
  const { outputs, metafile } = await Bun.build({ entrypoints: [ENTRY], target: "node", minify: true, metafile: true });
  await Bun.write(manifest.bin["overseer-mcp"], await (outputs[0] ?? new Blob()).text());
  chmodSync(manifest.bin["overseer-mcp"], 0o755);
  await Bun.write(LICENSES, await licenses(Object.keys(metafile?.inputs ?? {})));
}

/** Another platform's Bun, from npm. */
async function runtime(platform: string): Promise<string> {
  const name = PLATFORMS[platform];
  if (!name) throw new Error(`There is no platform "${platform}". They are ${Object.keys(PLATFORMS).join(", ")}.`);
  const folder = `.cache/bun-${name}-${Bun.version}`;
  if (!existsSync(`${folder}/package/bin/bun`)) {
    mkdirSync(folder, { recursive: true });
    const archive = await $`npm pack --silent @oven/bun-${name}@${Bun.version}`.cwd(folder).text();
    await $`tar -xzf ${archive.trim()}`.cwd(folder);
  }
  return `${folder}/package/bin/bun`;
}

async function release(): Promise<void> {
  await bundle();
  rmSync("dist/release", { recursive: true, force: true });
  let sums = "";
  for (const platform of process.argv.length > 3 ? process.argv.slice(3) : Object.keys(PLATFORMS)) {
    const folder = `dist/release/${platform}`;
    mkdirSync(folder, { recursive: true });
    await compile(`${folder}/overseer-mcp`, platform);
    copyFileSync("LICENSE", `${folder}/LICENSE`);
    copyFileSync(LICENSES, `${folder}/THIRD-PARTY-LICENSES`);
    const archive = `overseer-mcp-${platform}.tar.gz`;
    await $`tar -czf dist/release/${archive} -C ${folder} overseer-mcp LICENSE THIRD-PARTY-LICENSES`;
    sums += `${Bun.SHA256.hash(await Bun.file(`dist/release/${archive}`).bytes(), "hex")}  ${archive}\n`;
  }
  await Bun.write("dist/release/SHA256SUMS", sums);
}

const JOBS: Record<string, () => Promise<void>> = { binary: () => compile("dist/overseer-mcp"), bundle, release };
const job = JOBS[process.argv[2] ?? "binary"];
if (!job) throw new Error(`There is no job "${process.argv[2]}". The jobs are ${Object.keys(JOBS).join(", ")}.`);
process.chdir(import.meta.dir);
mkdirSync("dist", { recursive: true });
await job();
