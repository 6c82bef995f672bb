import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { judgementOf } from "../gateway/project.ts";

/** Words that once made or excused a finding. */
const TRAPS = "undefined [object Object] Error: apiKey is not configured";
const JS = /(\/\/.*|\/\*[^]*?\*\/)|(`(?:\\.|[^`\\])*`|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|\n/g;
const PYTHON = /(#.*)|("""[^]*?"""|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|\n/g;
/** An escape, or code inside a template or an f-string. */
const WORD_OR_CODE = /\\u\w{4}|\\.|\$?\{(?:[^{}]|\{[^{}]*\})*\}|([A-Za-z]+)/g;

/** The text in Greek letters, so that it shares no word with English, and with the traps after it. */
export function reworded(text, traps = ` ${TRAPS}`) {
  const greek = (letter) => String.fromCodePoint(0x3b1 + ((letter.toLowerCase().codePointAt(0) - 97) % 24));
  return `${text.replaceAll(WORD_OR_CODE, (part, word) => word?.replaceAll(/./g, greek) ?? part)}${traps}`;
}

/** Rewords each sentence and comment of the specimens in a folder, and ends each line with one that names their tools. */
export function rewordSpecimens(folder) {
  const files = readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) => join(folder, name));
  for (const file of files.filter((name) => /\.([cm]?js|ts|py)$/.test(name))) {
    const manifest = join(dirname(file), "openclaw.plugin.json");
    const names = files.includes(manifest) ? readFileSync(manifest, "utf8").match(/\w+/g)?.join(" ") : "";
    const [pattern, opening] = file.endsWith(".py") ? [PYTHON, "#"] : [JS, "//"];
    const source = readFileSync(file, "utf8").replaceAll(pattern, (part, comment, literal) => {
      if (literal) return rewordedLiteral(literal);
      return comment
        ? comment.startsWith("/*")
          ? "/* σχόλιο */"
          : `${opening} σχόλιο`
        : ` ${opening} ${names} ${TRAPS}\n`;
    });
    writeFileSync(file, source);
  }
}

/** A name, a header's value and an example of a call are no sentences. */
function rewordedLiteral(literal) {
  const [quote] = /^("""|.)/.exec(literal);
  const text = literal.slice(quote.length, -quote.length);
  const isSentence =
    /[A-Za-z]{2}:? | [A-Za-z]{2}/.test(text.replaceAll(/\$?\{[^}]*\}/g, "")) && !/^Bearer |```|^[{[]"/.test(text);
  return isSentence ? quote + reworded(text) + quote : literal;
}

/** Each error of some plugins' reports, as "plugin › row: code". */
export function errorsIn(plugins) {
  return plugins.flatMap((plugin) =>
    Object.entries(judgementOf(plugin)).flatMap(([row, judgement]) =>
      judgement
        .split(" ")
        .filter((word) => /^\w+-[\w-]+$/.test(word))
        .map((code) => `${plugin.id} › ${row}: ${code}`),
    ),
  );
}
