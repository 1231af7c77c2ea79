// One real API server, and the table. No worker runs, so a row holds only the cost of the work that it names.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { namespaceManifest } from '../../../src/install/manifests.ts';
import type { KubeClient } from '../../../src/kube/types.ts';
import { privateCluster, temporaryFolder } from '../../../test/support/servers.ts';
import { prepareNamespace } from '../../argocd/prepare.ts';
import { NAMESPACE, TARGET } from '../contenders.ts';
import { figure } from '../report.ts';
import { type RequestCounts, requestsBetween, requestsIn } from '../requests.ts';
import { childNamed, cpuSeconds } from '../usage.ts';

const COLUMNS = ['Work', 'Seconds', 'CPU s', 'API server CPU s', 'Requests', 'Remark'];

export interface Work {
  /** The CPU seconds that the timed process has used so far. */
  readonly cpu: () => number;
  /** May give a remark for the row. */
  readonly run: () => Promise<string | undefined>;
  /** The row has the mean of this many runs. */
  readonly times?: number;
}

export interface Bench {
  readonly client: KubeClient;
  /** The `TIPHYS_*` variables that lead to the cluster. */
  readonly env: Record<'TIPHYS_KUBECONFIG' | 'TIPHYS_NAMESPACE' | 'TIPHYS_CACHE_DIR', string>;
  /** Times a work, and prints its row. After a failure, the other rows still run. */
  row(title: string, work: Work): Promise<void>;
}

const printRow = (cells: readonly string[]): void => console.log(`| ${cells.join(' | ')} |`);

async function timeRow(client: KubeClient, title: string, { cpu, run, times = 1 }: Work): Promise<void> {
  const requests = async (): Promise<RequestCounts> =>
    requestsIn(String(await client.request('GET', '/metrics')));
  const clocks = (): number[] => [performance.now() / 1000, cpu(), cpuSeconds(childNamed('kube-apiserver'))];
  const [requestsBefore, before] = [await requests(), clocks()];
  let remark;
  for (let turn = 0; turn < times; turn++) remark = await run();
  const used = clocks().map((now, index) => figure((now - before[index]!) / times));
  // The API server renews a Lease of its own.
  const counts = [...requestsBetween(requestsBefore, await requests())].filter(
    ([kind]) => kind !== 'PUT leases',
  );
  const sum = (pattern: RegExp): number =>
    Math.round(counts.reduce((total, [kind, count]) => total + (pattern.test(kind) ? count : 0), 0) / times);
  const reviews = sum(/reviews/) > 0 ? `, ${sum(/reviews/)} of them reviews` : '';
  printRow([title, ...used, `${sum(/./)}${reviews}`, remark ?? '']);
}

export async function withBench(work: (bench: Bench) => Promise<void>): Promise<void> {
  const scratch = (process.env['TMPDIR'] = mkdtempSync(join(tmpdir(), 'bench-')));
  const plane = await privateCluster({ controllers: false });
  try {
    const { client } = plane;
    await prepareNamespace(client, NAMESPACE);
    await client.create(namespaceManifest(TARGET));
    const env = {
      TIPHYS_KUBECONFIG: plane.kubeconfig,
      TIPHYS_NAMESPACE: NAMESPACE,
      TIPHYS_CACHE_DIR: temporaryFolder('cache'),
    };
    for (const cells of [COLUMNS, COLUMNS.map(() => '---')]) printRow(cells);
    const row: Bench['row'] = (title, timed) =>
      timeRow(client, title, timed).catch((error: unknown) => {
        printRow([title, '', '', '', '', 'failed']);
        console.error(error);
        process.exitCode = 1;
      });
    await work({ client, env, row });
  } finally {
    await plane.stop();
    rmSync(scratch, { recursive: true, force: true });
  }
}
