import { createHash } from "node:crypto";
import { deflateSync } from "node:zlib";
import { PNG_IN_BASE64 } from "../../evidence/stand-in.ts";
import { wordsOf } from "../../system/values.ts";
import { effectOf } from "./wording.ts";

export interface ScratchPath {
  /** Relative to the workspace. */
  path: string;
  isAbsolute: boolean;
  /** What must exist for it. Nothing, for an output. */
  files: Record<string, string | Uint8Array>;
}

const TEXT = "probe-text\n";

const KINDS: [ending: string, mention: RegExp, content: string | Uint8Array][] = [
  ["json", /\bjson\b/, '{ "name": "probe-text" }\n'],
  ["csv", /\bcsv\b/, "name,amount\nprobe-text,1\n"],
  ["md", /\b(?:md|markdown)\b/, `# Probe\n\n${TEXT}`],
  ["yaml", /\bya?ml\b/, `name: ${TEXT}`],
  ["html", /\bhtml\b/, "<!doctype html><title>Probe</title><p>probe-text</p>\n"],
  ["xml", /\bxml\b/, "<probe>probe-text</probe>\n"],
  ["png", /\b(?:png|image|photo|picture|screenshot)\b/, new Uint8Array(Buffer.from(PNG_IN_BASE64, "base64"))],
  ["pdf", /\bpdf\b/, blankPdf()],
];

/** A file or folder of the tool's own, if the parameter asks for a local path. */
export function scratchPathFor(tool: string, name: string, description: string): ScratchPath | undefined {
  const words = wordsOf(name).join(" ");
  const text = `${words} ${description.toLowerCase()}`;
  const isNamed =
    /(?:path|\bfile|\bfile ?name|dir|\bdirectory|\bcwd)s?$/.test(words) && !/\b(?:x|json ?)path/.test(words);
  const isDescribed = /^(?:\w+ ){0,3}(?:(?:file|folder|directory) path|path (?:to|of)|directory)\b/i.test(description);
  const isElsewhere =
    /\b(?:api|url|endpoint|request|route|dot|field|property|key)[ -](?:path|notation)|\bbase64|direction/;
  if (!(isNamed || isDescribed) || isElsewhere.test(text) || /(?:id|url)s?$/.test(words)) return undefined;

  const stem = ["probe", ...wordsOf(tool), ...wordsOf(name)].join("-");
  const isAbsolute = /\b(?:absolute|full path)\b/.test(text) && !/\brelative\b/.test(text);
  if (/\brepo(?:sitory)?\b/.test(words) && !/\bfile/.test(words))
    return { path: stem, isAbsolute, files: repository(stem) };
  const isFolder = /(?:dir|directory|folder|cwd)s?\b/.exec(
    /\bfile|(?:dir|directory|folder|cwd)s?\b/.exec(text)?.[0] ?? "",
  );
  const isOutput =
    /\b(?:out|output|dest|destination|save|new|to)\b/.test(words) ||
    /\b(?:output|destination) (?:file|path)|\bto (?:write|save|create)\b/.test(text) ||
    (effectOf(tool) === "create" &&
      /\b(?:write|create|make)\b/.test(wordsOf(tool).join(" ")) &&
      /^(?:file ?|dir )?(?:path|name)?$/.test(words));
  if (isFolder) {
    const isToBeMade = isOutput && effectOf(tool) === "create" && !/\b(?:out|output)\b/.test(words);
    return { path: stem, isAbsolute, files: isToBeMade ? {} : { [`${stem}/`]: "", [`${stem}/probe.txt`]: TEXT } };
  }

  const kindIn = (phrase: string): (typeof KINDS)[number] | undefined =>
    KINDS.find(([, mention]) => mention.test(phrase));
  const [ending, , content] = kindIn(text) ?? kindIn(wordsOf(tool).join(" ")) ?? ["txt", undefined, TEXT];
  const path = `${stem}.${ending}`;
  return { path, isAbsolute, files: isOutput ? {} : { [path]: content } };
}

/** It has one empty commit, since most of git's commands refuse a repository with none. */
function repository(folder: string): ScratchPath["files"] {
  const files: ScratchPath["files"] = {
    "": "",
    "probe.txt": TEXT,
    ".git/HEAD": "ref: refs/heads/main\n",
    ".git/config": "[user]\nname = Probe\nemail = probe@example.com\n",
  };
  const store = (type: string, content: string): string => {
    const object = `${type} ${content.length}\0${content}`;
    const id = createHash("sha1").update(object).digest("hex");
    files[`.git/objects/${id.slice(0, 2)}/${id.slice(2)}`] = new Uint8Array(deflateSync(object));
    return id;
  };
  const maker = "Probe <probe@example.com> 1768478400 +0000";
  const commit = `tree ${store("tree", "")}\nauthor ${maker}\ncommitter ${maker}\n\n${TEXT}`;
  files[".git/refs/heads/main"] = `${store("commit", commit)}\n`;
  return Object.fromEntries(Object.entries(files).map(([path, content]) => [`${folder}/${path}`, content]));
}

function blankPdf(): string {
  const objects = [
    "/Type/Catalog/Pages 2 0 R",
    "/Type/Pages/Kids[3 0 R]/Count 1",
    "/Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]",
  ].map((entries, index) => `${index + 1} 0 obj\n<<${entries}>>\nendobj\n`);
  const body = `%PDF-1.4\n${objects.join("")}`;
  const offsets = objects.map((object) => `${String(body.indexOf(object)).padStart(10, "0")} 00000 n \n`).join("");
  return `${body}xref\n0 4\n0000000000 65535 f \n${offsets}trailer\n<</Size 4/Root 1 0 R>>\nstartxref\n${body.length}\n%%EOF\n`;
}
