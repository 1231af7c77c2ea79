import { OTHER_PARAMETERS } from '../src/argocd/parameters/others.ts';
import { COMPONENTS, PARAMETERS } from '../src/argocd/parameters/table.ts';

const code = (name: string | undefined, prefix = ''): string => (name ? `\`${prefix}${name}\`` : '');

function table(head: readonly string[], rows: readonly (readonly string[])[]): string {
  return [head, head.map(() => '--'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

export function parameterTables(): string {
  const read = COMPONENTS.map((component) => {
    const parameters = Object.values(PARAMETERS).filter((parameter) => parameter.component === component);
    // Parameters that are refused for one reason share a row.
    const rows = new Map<unknown, { names: string[]; note: string }>();
    for (const parameter of parameters) {
      const { key, flag, variable, note = '', refusal } = parameter;
      const id = refusal?.reason ?? parameter;
      const row = rows.get(id) ?? { names: [], note: refusal ? `**refused:** ${refusal.reason}` : note };
      row.names.push(...[code(key), code(flag, '--'), code(variable)].filter(Boolean));
      rows.set(id, row);
    }
    const cells = Array.from(rows.values(), ({ names, note }) => [names.join(', '), note]);
    return `### argocd-${component}\n\n${table(['Key, flag, variable', 'Notes'], cells)}`;
  });
  const others = (wanted: string): string =>
    OTHER_PARAMETERS.filter(({ treatment }) => treatment === wanted)
      .map(({ reason, keys, flags }) => {
        const names = [...keys.map((key) => code(key)), ...flags.map((flag) => code(flag, '--'))];
        return `- ${reason}: ${names.join(', ')}`;
      })
      .join('\n');
  return [
    ...read,
    '### The other keys and flags',
    'These are honoured:',
    others('honoured'),
    'These have no effect:',
    others('without meaning'),
  ].join('\n\n');
}
