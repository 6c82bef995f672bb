import { z } from "zod";
import { NotImplemented, validationError, valueError } from "./errors.ts";
import { type Field, fieldOf, fieldsOf } from "./models.ts";

export type Values = Record<string, unknown>;
export type Row = Values & { id: number };

export const valuesShape = z.record(z.string(), z.unknown());

export const SOURCE_LANGUAGE = "en_US";

const CREATE = 0;
const UPDATE = 1;
const LINK = 4;
const commandsShape = z.array(
  z.union([
    z.tuple([z.literal(CREATE), z.unknown(), valuesShape]),
    z.tuple([z.literal(UPDATE), z.number(), valuesShape]),
    z.tuple([z.literal(LINK), z.number()], z.unknown()),
  ]),
);

/**
 * The records of every model. A stored many2one is an id, a one2many is derived from its inverse, and a translated field
 * holds a text for each language.
 */
export class Database {
  #tables = new Map<string, Row[]>();
  #lastId = 0;

  /** Like a request to Odoo, work that throws leaves no change behind. */
  transaction<Result>(work: () => Result): Result {
    const before = structuredClone(this.#tables);
    try {
      return work();
    } catch (error) {
      this.#tables = before;
      throw error;
    }
  }

  rows(model: string): Row[] {
    return this.#tables.get(model) ?? [];
  }

  create(model: string, values: Values, lang = SOURCE_LANGUAGE): number {
    const id = ++this.#lastId;
    this.#tables.set(model, [...this.rows(model), { id, active: true }]);
    this.write(model, [id], values, lang);
    return id;
  }

  write(model: string, ids: number[], values: Values, lang = SOURCE_LANGUAGE): void {
    for (const row of this.rows(model).filter(({ id }) => ids.includes(id))) {
      for (const [name, value] of Object.entries(values)) this.#assign(model, row, name, value, lang);
      const unset = Object.entries(fieldsOf(model)).find(([name, { required }]) => required && !row[name]);
      if (unset) throw validationError(`a mandatory field is not set. Model: ${model}, field: ${unset[0]}`);
    }
  }

  unlink(model: string, ids: number[]): void {
    this.#tables.set(
      model,
      this.rows(model).filter(({ id }) => !ids.includes(id)),
    );
  }

  /** A record in the form that Odoo sends. */
  read(model: string, row: Row, lang = SOURCE_LANGUAGE): Row {
    const names = Object.keys(fieldsOf(model));
    return { id: row.id, ...Object.fromEntries(names.map((name) => [name, this.#present(model, row, name, lang)])) };
  }

  #present(model: string, row: Row, name: string, lang: string): unknown {
    if (name === "display_name") return this.#present(model, row, "name", lang);
    const field = fieldOf(model, name);
    if (field.translate) {
      const texts = row[name] as Values;
      return texts[lang] ?? texts[SOURCE_LANGUAGE];
    }
    if (field.type === "one2many") {
      return this.rows(field.relation).flatMap((line) => (line[field.relation_field] === row.id ? [line.id] : []));
    }
    if (field.type === "many2one") {
      const target = this.rows(field.relation).find(({ id }) => id === row[name]);
      return target ? [target.id, target.name] : false;
    }
    return row[name] ?? (field.type === "monetary" ? 0 : false);
  }

  #assign(model: string, row: Row, name: string, value: unknown, lang: string): void {
    const field = fieldOf(model, name);
    if (field.readonly) throw new NotImplemented(`writing the read-only field ${name}`);
    if (field.type === "one2many") return this.#runCommands(field, row.id, value);
    if (value && field.type === "selection" && !field.selection.some(([option]) => option === value)) {
      throw valueError(`Wrong value for ${model}.${name}: ${JSON.stringify(value)}`);
    }
    if (value && field.type === "many2one" && !this.rows(field.relation).some(({ id }) => id === value)) {
      throw validationError(`another model requires the record being deleted. Model: ${model}, field: ${name}`);
    }
    // The first text serves every language that has none of its own.
    row[name] =
      field.translate && value ? { [SOURCE_LANGUAGE]: value, ...(row[name] as Values), [lang]: value } : value;
  }

  #runCommands({ relation, relation_field }: Field & { type: "one2many" }, ownerId: number, commands: unknown): void {
    for (const command of commandsShape.parse(commands)) {
      if (command[0] === CREATE) this.create(relation, { ...command[2], [relation_field]: ownerId });
      else if (command[0] === UPDATE) this.write(relation, [command[1]], command[2]);
      else this.write(relation, [command[1]], { [relation_field]: ownerId });
    }
  }
}
