// The SDK's zod compiles a parser for each schema at its first use, which costs a start more than it ever saves.
// It reads this setting as it loads, so this file is imported before the SDK.
Object.assign(globalThis, { __zod_globalConfig: { jitless: true } });
