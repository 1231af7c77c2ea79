import { applicationManifest } from '../../../test/support/app.ts';
import { NAMESPACE } from '../contenders.ts';
import type { Bench } from './bench.ts';
import { command, withConsole } from './interfaces.ts';
import { writeTrail } from './trail.ts';

export async function timeAudit(bench: Bench, scaled: (count: number) => number): Promise<void> {
  const access = { home: bench.client, namespace: NAMESPACE };
  await bench.client.create(
    applicationManifest({
      name: 'audited',
      repo: { url: 'file:///none' },
      metadata: { namespace: NAMESPACE },
    }),
  );

  await writeTrail(access, () => 0);
  await bench.row('`audit`, 20 entries', command(bench, 'audit', /service-/));
  await withConsole(bench, (ui) => bench.row('Audit page, 20 entries', ui.request('/audit', /audited/)));

  const thousands = Math.round((await writeTrail(access, scaled)) / 1000);
  const full = `full trail (${thousands},000 entries)`;
  await bench.row(`\`audit --since 1d\`, ${full}`, command(bench, 'audit --since 1d', /service-/));
  await bench.row('The same trail: `audit APP`', command(bench, 'audit audited', /audited/));
  await withConsole(bench, async (ui) => {
    await bench.row('The same trail: audit page', ui.request('/audit', /audited/));
    await bench.row('The same trail: audit page, polled again', ui.request('/audit', /audited/));
    const search = ui.request('/audit?days=90&search=audited', /audited/);
    await bench.row('The same trail: audit page, a search of 90 days', search);
    await bench.row('The same trail: that search, polled again', search);
    await bench.row("The same trail: the console's CSV file of 7 days", ui.request('/audit/csv', /audited/));
  });
  await bench.row('The same trail: `audit`, all 90 days', command(bench, 'audit', /service-/));
  await bench.row('The same trail: `audit --all -o json`', command(bench, 'audit --all -o json', /\n]\n$/));
}
