import { toDict } from '../../src/template/go/values.ts';
import { createTemplating } from '../../src/template/templating.ts';

export function fill(source: string, params = {}, spec = {}) {
  return createTemplating({ goTemplate: true, ...spec })
    .with(toDict(params))
    .text(source, ['field']);
}
