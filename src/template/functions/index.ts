import { didYouMean } from '../../model/nearest.ts';
import type { Functions, TemplateFunction } from '../go/signature.ts';
import { TemplateError } from '../limits.ts';
import { builtins } from './builtins.ts';
import { names } from './names.ts';

const FUNCTIONS: Functions = {
  ...builtins,
  ...names,
};

const KEY_MAKERS =
  /^(?:bcrypt|htpasswd|derivePassword|buildCustomCert|genPrivateKey|gen(?:CA|SignedCert|SelfSignedCert)(?:WithKey)?)$/;

export function findFunction(name: string): TemplateFunction {
  const found = Object.hasOwn(FUNCTIONS, name) ? FUNCTIONS[name] : undefined;
  if (found !== undefined) return found;
  if (KEY_MAKERS.test(name)) {
    throw new TemplateError(
      `function "${name}" is not supported: make keys, certificates and password hashes in the chart`,
    );
  }
  throw new TemplateError(
    `function "${name.slice(0, 100)}" not defined${didYouMean(name, Object.keys(FUNCTIONS))}`,
  );
}
