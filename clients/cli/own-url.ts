// Stands in for `import.meta` in the CommonJS build.
import { pathToFileURL } from "node:url";

export const importMeta: { readonly url: string } = {
  get url(): string {
    return pathToFileURL(__filename).href;
  },
};
