import type { Ecosystem } from "../ecosystem.ts";

const GRADLE_SETTINGS = ["settings.gradle", "settings.gradle.kts"];
const GRADLE_FILES = [...GRADLE_SETTINGS, "build.gradle", "build.gradle.kts"];

export const maven: Ecosystem = {
  name: "maven",
  manifests: ["pom.xml"],
  customs(folder) {
    const isModule = folder.ancestors.some(
      (above) => above.has("pom.xml") && above.text("pom.xml")?.includes("<module>"),
    );
    if (!folder.has("pom.xml") || isModule) return [];
    return [{ kind: "test", label: "maven", cmd: [folder.has("mvnw") ? "./mvnw" : "mvn", "--batch-mode", "test"] }];
  },
  // A formatter that is bound to a phase runs in every build.
  hazard: ([program = ""], folder) =>
    /^mvnw?$/.test(program) && /<goal>(?:apply|format|sort)<\/goal>/.test(folder.text("pom.xml") ?? "")
      ? "rewrites files"
      : undefined,
};

export const gradle: Ecosystem = {
  name: "gradle",
  manifests: GRADLE_FILES,
  customs(folder) {
    if (!folder.has(...GRADLE_FILES) || folder.ancestors.some((above) => above.has(...GRADLE_SETTINGS))) return [];
    // Both would run the same tests.
    if (folder.has("pom.xml")) return [];
    // A daemon would outlive the check as a process of its task.
    const cmd = [folder.has("gradlew") ? "./gradlew" : "gradle", "test", "--console=plain", "--no-daemon"];
    return [{ kind: "test", label: "gradle", cmd }];
  },
};
