import { byName, type Ecosystem, type Script } from "../ecosystem.ts";
import type { Folder } from "../folder.ts";

function read(folder: Folder, file: string): Script[] {
  const lines = (folder.text(file) ?? "").matchAll(/^([\w-]+):[ \t]*(\S.*)$/gm);
  return [...lines].map(([, process, line = ""]) => {
    const title = `${file.toLowerCase()} ${process}`;
    const source = line.trim();
    return {
      name: title,
      title,
      desc: source,
      cmd: ["sh", "-c", source],
      folder,
      shell: () => [source],
      needs: () => [],
    };
  });
}

export const procfile: Ecosystem = {
  name: "procfile",
  scripts: (folder) => byName(["Procfile", "Procfile.dev"].flatMap((file) => read(folder, file))),
};
