import { describe, expect, setDefaultTimeout, test } from "bun:test";
import { renameSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { tool } from "../../scripts/toolbox.ts";
import { maven } from "../../src/checks/runners/compiled/maven.ts";
import { surefireFilterOf } from "../../src/checks/runners/compiled/maven-modules.ts";
import { project, script } from "../support/system.ts";
import { gapsAfterDamage, NO_PASS, outcomes, pathWith, runWith } from "./support.ts";

// Maven fetches the plugins that it lacks.
setDefaultTimeout(300_000);

const program = tool("mvn", "maven");
const env = { ...pathWith(program), MAVEN_OPTS: "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC" };

// Maven 3.8 gives a plugin that lacks this library its version of 2006.
const UTILS = "<groupId>org.codehaus.plexus</groupId><artifactId>plexus-utils</artifactId><version>3.5.1</version>";
const plugin = (name: string, version: string, more = "") =>
  `<plugin><artifactId>maven-${name}-plugin</artifactId><version>${version}</version>${more}</plugin>`;
const pom = (name: string, more = "", surefire = "") => `<project><modelVersion>4.0.0</modelVersion>
<groupId>shop</groupId><artifactId>${name}</artifactId><version>1</version>${more}
<properties><maven.compiler.release>11</maven.compiler.release><argLine>-XX:TieredStopAtLevel=1</argLine></properties>
<dependencies><dependency><groupId>org.junit.jupiter</groupId><artifactId>junit-jupiter</artifactId><version>5.11.4</version></dependency></dependencies>
<build><plugins>${plugin("resources", "3.3.1")}${plugin("compiler", "3.13.0")}${plugin("surefire", "3.5.2", `${surefire}<dependencies><dependency>${UTILS}</dependency></dependencies>`)}</plugins></build>
</project>`;
const testClass = (name: string, body: string) =>
  `package shop;\nimport org.junit.jupiter.api.*;\nclass ${name} {\n${body}\n}\n`;
const cart = (body: string) => `package shop;\nclass Cart {\n  static int mean(int sum, int count) { ${body} }\n}\n`;

const CART_TEST = "cart/src/test/java/shop/CartTest.java";
const OWN_REPORTS = "<configuration><reportsDirectory>target/own/xml</reportsDirectory></configuration>";
const SHOP = {
  "pom.xml": pom("shop", "<packaging>pom</packaging><modules><module>cart</module><module>tax</module></modules>"),
  "cart/pom.xml": pom("cart"),
  "cart/src/main/java/shop/Cart.java": cart("return sum / count;"),
  [CART_TEST]: testClass(
    "CartTest",
    `@Test void one() throws Exception { Thread.sleep(30); }
@Test void none() { Cart.mean(1, 0); }
@Nested class Later { @Test @Disabled void two() {} }`,
  ),
  "tax/pom.xml": pom("tax", "", OWN_REPORTS),
  "tax/src/test/java/shop/TaxTest.java": testClass("TaxTest", "@Test void rate() { Assertions.assertEquals(1, 2); }"),
  "package.json": '{"scripts": {"test": "make test"}}',
  Makefile: "test:\n\t./mvnw -q test\n",
};

test.each([
  ["", [true, true]],
  ["<excludes><exclude>**/*SlowTest.java</exclude></excludes>", [true, false]],
  ["<includes>\n  <include>Slow*</include>\n</includes>", [false, true]],
  ["<excludes><exclude>%regex[.*Slow.*]</exclude></excludes>", [false, false]],
  ["<excludesFile>slow.txt</excludesFile>", [false, false]],
])("with %j, a part may have CartTest and SlowTest before they have ever run: %j", (settings, taken) => {
  const home = project({ "pom.xml": pom("shop", "", `<configuration>${settings}</configuration>`) });
  expect(["shop.CartTest", "shop.SlowTest"].map(surefireFilterOf([home]))).toEqual(taken);
});

describe.skipIf(!program)("Maven", () => {
  test("reports each test of each module behind scripts and a wrapper, and only those of a part", async () => {
    const home = project(SHOP);
    script(home, "mvnw", `#!/bin/sh\nexec ${program} "$@"\n`);
    const { report, setting, lines } = await runWith(maven, home, "npm test", { env });
    expect([setting.steps.length, report?.gap, report?.loadFailures]).toEqual([1, undefined, []]);
    expect(outcomes(report)).toEqual([
      `failed ${CART_TEST}: CartTest.none`,
      "failed tax/src/test/java/shop/TaxTest.java: TaxTest.rate",
      `passed ${CART_TEST}: CartTest.one`,
      `skipped ${CART_TEST}: CartTest$Later.two`,
    ]);
    expect(report?.tests.flatMap(({ failure }) => failure ?? [])).toMatchObject([
      { place: { file: "cart/src/main/java/shop/Cart.java", line: 3 }, message: expect.stringContaining("/ by zero") },
      { place: { file: "tax/src/test/java/shop/TaxTest.java", line: 4 }, message: expect.stringContaining("<1>") },
    ]);
    expect(maven.showsPass(lines, { tests: 1, files: [] })).toBe(false);

    const part = await runWith(maven, home, "mvn -B test", {
      env,
      only: [{ file: CART_TEST, names: ["CartTest.one"] }],
    });
    expect([outcomes(part.report), part.code]).toEqual([[`passed ${CART_TEST}: CartTest.one`], 0]);
    expect(part.report?.tests[0]?.ms).toBeGreaterThanOrEqual(30);
    expect([1, 2].map((tests) => maven.showsPass(part.lines, { tests, files: [] }))).toEqual([true, false]);
    const path = join(home, "cart/target/surefire-reports/TEST-shop.CartTest.xml");
    expect(gapsAfterDamage(maven, part, path)).toEqual(NO_PASS);
  });

  test("an older file that is moved into place is compiled, and its exit with 0 is an error", async () => {
    const home = project({
      "pom.xml": pom("cart"),
      "src/main/java/shop/Cart.java": cart("return 1;"),
      "Cart.old": cart("System.exit(0); return 1;"),
      "src/test/java/shop/CartTest.java": testClass("CartTest", "@Test void one() { Cart.mean(1, 1); }"),
    });
    expect((await runWith(maven, home, "mvn -B test", { env })).code).toBe(0);
    utimesSync(join(home, "Cart.old"), 1e9, 1e9);
    renameSync(join(home, "Cart.old"), join(home, "src/main/java/shop/Cart.java"));
    expect((await runWith(maven, home, "mvn -B test", { env })).report).toMatchObject({
      tests: [],
      loadFailures: [{ file: "src/test/java/shop/CartTest.java", message: "The process ended during the tests" }],
      gap: expect.stringContaining("ended before"),
    });
  });
});
