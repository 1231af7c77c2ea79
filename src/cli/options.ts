import { Option } from 'commander';

/** A flag that also reads its `TIPHYS_*` variable: `--temporal-address` reads `TIPHYS_TEMPORAL_ADDRESS`. */
export function setting(flags: string, description: string): Option {
  const option = new Option(flags, description);
  return option.env(`TIPHYS_${option.name().toUpperCase().replaceAll('-', '_')}`);
}
