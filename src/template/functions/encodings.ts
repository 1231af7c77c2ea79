import { createHash } from 'node:crypto';
import { InputError } from '../../messages/errors.ts';
import { readDocuments } from '../../yaml/read.ts';
import { writeJson } from '../go/json.ts';
import { hex, UNPRINTABLE } from '../go/literals.ts';
import { fn, type Functions, metered, type TemplateFunction, variadic, withMust } from '../go/signature.ts';
import { isNil, kindOf, toValue, type Value, weigh } from '../go/values.ts';
import { writeGoYaml } from '../go/yaml.ts';
import { TemplateError } from '../limits.ts';
import { sprint } from './builtins.ts';

const BASE32 = 'ABCDEFGHIJKLMNOPQRSTUVWXYZ234567';
const ADLER_MODULUS = 65_521;
const HTML: Readonly<Record<string, string>> = {
  '"': '&#34;',
  "'": '&#39;',
  '&': '&amp;',
  '<': '&lt;',
  '>': '&gt;',
};

function digest(algorithm: string): TemplateFunction {
  return fn(['text'], (text) => createHash(algorithm).update(text).digest('hex'));
}

function adler32(text: string): string {
  let [low, high] = [1, 0];
  for (const byte of Buffer.from(text)) {
    low = (low + byte) % ADLER_MODULUS;
    high = (high + low) % ADLER_MODULUS;
  }
  return String(high * 2 ** 16 + low);
}

function toBase32(text: string): string {
  const bits = Array.from(Buffer.from(text), (byte) => byte.toString(2).padStart(8, '0')).join('');
  const letters = bits.replace(/.{1,5}/g, (group) => BASE32.charAt(parseInt(group.padEnd(5, '0'), 2)));
  return letters.padEnd(Math.ceil(letters.length / 8) * 8, '=');
}

function fromBase32(text: string): string {
  if (text.length % 8 !== 0 || !/^[A-Z2-7]*={0,6}$/.test(text))
    throw new TemplateError('the text is not base32');
  const bits = text
    .replaceAll('=', '')
    .replace(/./g, (letter) => BASE32.indexOf(letter).toString(2).padStart(5, '0'));
  return Buffer.from((bits.match(/.{8}/g) ?? []).map((byte) => parseInt(byte, 2))).toString();
}

function fromBase64(text: string): string {
  const clean = text.replace(/[\r\n]/g, '');
  if (clean.length % 4 !== 0 || !/^[A-Za-z\d+/]*={0,2}$/.test(clean))
    throw new TemplateError('the text is not base64');
  return Buffer.from(clean, 'base64').toString();
}

function parseJson(text: string): Value {
  try {
    return toValue(JSON.parse(text));
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}

function mustParseJson(text: string): Value {
  const value = parseJson(text);
  if (value === undefined) throw new TemplateError('the text is not JSON');
  return value;
}

function yamlReader(empty: () => Value): TemplateFunction {
  return metered((budget) =>
    fn(['text'], (text) => {
      let value: Value;
      try {
        value = toValue(readDocuments(text, 'line')[0]?.value);
      } catch (error) {
        throw error instanceof InputError ? new TemplateError(error.message) : error;
      }
      // YAML aliases can make the value much larger than its text, so charge for the value.
      weigh(value, budget);
      if (isNil(value) || kindOf(value) === kindOf(empty())) return value ?? empty();
      throw new TemplateError(`expected a ${kindOf(empty())}, got ${kindOf(value)}`);
    }),
  );
}

function escaping(escape: (text: string) => string): TemplateFunction {
  return variadic([], 'any', (values) => escape(sprint(values.map((value) => value ?? '<no value>'))));
}

function escapeScript(text: string): string {
  return text.replace(/[^\w ]/gu, (char) => {
    if (`\\'"`.includes(char)) return `\\${char}`;
    const plain = char === '\x7f' || !('<>&='.includes(char) || UNPRINTABLE.test(char));
    return plain ? char : `\\u${hex(char.codePointAt(0) ?? 0, 4).toUpperCase()}`;
  });
}

export function percentEncode(text: string, unsafe: RegExp): string {
  return text.replace(unsafe, (char) =>
    Buffer.from(char).toString('hex').toUpperCase().replace(/../g, '%$&'),
  );
}

export const encodings: Functions = {
  html: escaping((text) => text.replace(/["'&<>]/g, (char) => HTML[char] ?? char).replaceAll('\0', '\uFFFD')),
  js: escaping(escapeScript),
  urlquery: escaping((text) => percentEncode(text, /[^\w.~ -]/gu).replaceAll(' ', '+')),
  b64enc: fn(['text'], (text) => Buffer.from(text).toString('base64')),
  b64dec: fn(['text'], fromBase64),
  b32enc: fn(['text'], toBase32),
  b32dec: fn(['text'], fromBase32),
  sha1sum: digest('sha1'),
  sha256sum: digest('sha256'),
  sha512sum: digest('sha512'),
  adler32sum: fn(['text'], adler32),
  fromJson: fn(['text'], parseJson),
  mustFromJson: fn(['text'], mustParseJson),
  ...withMust({
    toJson: fn(['any'], (value) => writeJson(value)),
    toRawJson: fn(['any'], (value) => writeJson(value, { raw: true })),
    toPrettyJson: fn(['any'], (value) => writeJson(value, { pretty: true })),
  }),
  toYaml: fn(['any'], writeGoYaml),
  fromYaml: yamlReader(() => new Map()),
  fromYamlArray: yamlReader(() => []),
};
