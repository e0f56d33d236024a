// GitHub's own description of its REST API, to which the mock holds each request and each answer.

import { existsSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv';
import { execa } from 'execa';
import { withLock } from '../../dist/src/system/process/lock.js';
import { npm, removeFolder, SCRATCH, scratchFolder } from './scratch.js';

const VERSION = '24.0.0';
const IN_PACKAGE = 'package/generated/api.github.com.json';
/** GitHub may answer any request with one of these, though few operations list them. */
const GENERAL_ERRORS = [401, 403, 404, 429, 500, 502, 503];
const BASIC_ERROR = { $ref: '#/components/schemas/basic-error' };
const PLACEHOLDERS = { string: 'text', integer: 1, number: 1, boolean: false };
const FORMATTED = { uri: 'http://github.localhost/', 'date-time': '2026-01-01T00:00:00Z' };

/** The package is too large to be a dependency, so its one file is kept with the tests' tools. */
async function fetchDescription() {
  const file = join(SCRATCH, `github-openapi-${VERSION}.json`);
  await withLock(`${file}.lock`, async () => {
    if (existsSync(file)) return;
    const folder = scratchFolder();
    try {
      await npm(folder, 'pack', '--silent', `@octokit/openapi@${VERSION}`);
      await execa('tar', ['-xzf', `octokit-openapi-${VERSION}.tgz`, IN_PACKAGE], { cwd: folder });
      renameSync(join(folder, IN_PACKAGE), file);
    } finally {
      removeFolder(folder);
    }
  });
  return JSON.parse(readFileSync(file, 'utf8'));
}

let opened;

export function openDescription() {
  opened ??= fetchDescription().then((document) => new Description(document));
  return opened;
}

/** Each method throws if GitHub's description does not allow what it is given. */
class Description {
  #document;
  #ajv = new Ajv({ strict: false, validateFormats: false, inlineRefs: false, code: { optimize: false } });
  #added = new Set();
  #validators = new Map();

  constructor(document) {
    this.#document = document;
  }

  checkRequest(method, path, { query, body }) {
    const { parameters = [], requestBody } = this.#operation(method, path);
    const known = parameters.map((one) => this.#resolve(one)).filter((one) => one.in === 'query');
    for (const [name, value] of Object.entries(query)) {
      const { schema } = known.find((one) => one.name === name) ?? {};
      if (!schema) throw new Error(`${method} ${path} has no parameter "${name}".`);
      this.#check(`The parameter "${name}"`, schema, schema.type === 'integer' ? Number(value) : value);
    }
    if (requestBody) this.#check(`The request ${method} ${path}`, jsonOf(requestBody), body);
    else if (body !== null) throw new Error(`${method} ${path} takes no body.`);
  }

  /** Returns the body with every required field that it lacks. */
  completeAnswer(method, path, status, body) {
    const response = this.#resolve(this.#operation(method, path).responses[status]);
    if (!response && !GENERAL_ERRORS.includes(status)) throw new Error(`${method} ${path} never answers ${status}.`);
    const schema = response ? jsonOf(response) : BASIC_ERROR;
    if (!schema) return body;
    const complete = this.#fill(schema, body);
    this.#check(`The answer to ${method} ${path}`, schema, complete);
    return complete;
  }

  #operation(method, path) {
    const operation = this.#document.paths[path]?.[method.toLowerCase()];
    if (!operation) throw new Error(`GitHub has no ${method} ${path}.`);
    return operation;
  }

  #resolve(node) {
    if (!node?.$ref) return node;
    const [, , kind, name] = node.$ref.split('/');
    return this.#resolve(this.#document.components[kind][name]);
  }

  /** What may be null is null, since that is the harder case for a client. */
  #fill(node, value) {
    const schema = this.#resolve(node);
    if (value === null || (value === undefined && schema.nullable)) return null;
    const [firstChoice] = schema.oneOf ?? schema.anyOf ?? [];
    if (firstChoice && !schema.properties) return this.#fill(firstChoice, value);
    if (schema.type === 'array') return (value ?? []).map((item) => this.#fill(schema.items, item));
    if (schema.type !== 'object')
      return value ?? schema.enum?.[0] ?? FORMATTED[schema.format] ?? PLACEHOLDERS[schema.type];

    const filled = { ...value };
    for (const [name, property] of Object.entries(schema.properties ?? {})) {
      if (filled[name] !== undefined || schema.required?.includes(name))
        filled[name] = this.#fill(property, filled[name]);
    }
    return filled;
  }

  #check(what, schema, value) {
    if (!this.#validators.has(schema)) this.#validators.set(schema, this.#ajv.compile(this.#closed(schema)));
    const validate = this.#validators.get(schema);
    if (validate(value)) return;
    const [{ instancePath, message, params }] = validate.errors;
    throw new Error(`${what} is not as described: ${instancePath} ${message} ${JSON.stringify(params)}`);
  }

  /** As JSON Schema, in which an object has no field but those that are described. */
  #closed(node) {
    if (node.$ref) {
      const name = node.$ref.split('/').at(-1);
      if (!this.#added.has(name)) {
        this.#added.add(name);
        this.#ajv.addSchema(this.#closed(this.#resolve(node)), name);
      }
      return { $ref: name };
    }
    const { nullable, ...schema } = node;
    const closed = (one) => this.#closed(one);
    if (schema.items) schema.items = closed(schema.items);
    for (const key of ['oneOf', 'anyOf', 'allOf']) schema[key] &&= schema[key].map(closed);
    if (schema.properties) {
      const properties = Object.entries(schema.properties).map(([name, property]) => [name, closed(property)]);
      schema.properties = Object.fromEntries(properties);
      schema.additionalProperties ??= false;
    }
    return nullable ? { anyOf: [schema, { type: 'null' }] } : schema;
  }
}

function jsonOf({ content }) {
  return content?.['application/json']?.schema;
}
