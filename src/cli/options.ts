import { Option } from 'commander';

/** A flag that also reads its `TIPHYS_*` variable: `--temporal-address` reads `TIPHYS_TEMPORAL_ADDRESS`. */
export function setting(flags: string, description: string): Option {
  const option = new Option(flags, description);
  const variable = `TIPHYS_${option.name().toUpperCase().replaceAll('-', '_')}`;
  // Commander enables a boolean flag for any value of its variable, even "false".
  const isOff = option.isBoolean() && /^(?:|0|false|no|off)$/i.test(process.env[variable] ?? 'unset');
  return isOff ? option : option.env(variable);
}
