import { isRecord } from '@quintet/shared-k8s';

/**
 * Builds Go `text/template` text that prints a JSON-like YAML document. The document is written as plain
 * data, and values enter it only as JSON, so neither the spec's text nor a pod's can change its structure.
 */

class Expression {
  readonly code: string;

  constructor(code: string) {
    this.code = code;
  }
}

class Guarded {
  readonly action: string;
  readonly values: unknown[];

  constructor(action: string, values: unknown[]) {
    this.action = action;
    this.values = values;
  }
}

/** The value of a Go pipeline. */
export const value = (code: string): unknown => new Expression(code);

/** List items, or the value of a key, that exist only if a Go condition holds. */
export const when = (condition: string, ...values: unknown[]): unknown =>
  new Guarded(`if ${condition}`, values);

/** A list item for each turn of a Go `range`. */
export const each = (range: string, item: unknown): unknown => new Guarded(`range ${range}`, [item]);

/** A string as a literal of both Go and YAML. Its braces are escaped, so it cannot open or close an action. */
export function quoted(text: string): string {
  return JSON.stringify(text.toWellFormed()).replaceAll(
    /[{}\u007f-\u009f\u2028\u2029\ufeff]/g,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** A Go expression for any JSON value. */
export const constant = (json: unknown): string => `(fromJSON ${quoted(JSON.stringify(json))})`;

function entry(node: unknown, indent: string, key = ''): string {
  if (node === undefined) return '';
  if (!(node instanceof Guarded)) return `\n${indent}${key}${print(node, indent)},`;
  const body = node.values.map((item) => entry(item, indent, key)).join('');
  return `\n${indent}{{- ${node.action} }}${body}\n${indent}{{- end }}`;
}

function print(node: unknown, indent: string): string {
  const inner = `${indent} `;
  if (node instanceof Expression) return `{{ ${node.code} | toJson }}`;
  if (Array.isArray(node)) return `[${node.map((item) => entry(item, inner)).join('')}\n${indent}]`;
  if (!isRecord(node)) return typeof node === 'string' ? quoted(node) : JSON.stringify(node);
  return `{${Object.entries(node)
    .map(([key, item]) => entry(item, inner, `${quoted(key)}: `))
    .join('')}\n${indent}}`;
}

/** The whole template: actions that print nothing, such as assignments, and then the document. */
export function goTemplate(prelude: string[], document: object): string {
  return `${prelude.map((action) => `{{- ${action} }}\n`).join('')}${print(document, '')}\n`;
}
