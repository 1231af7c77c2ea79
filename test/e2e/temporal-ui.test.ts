import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { afterAll, expect, test } from 'vitest';
import {
  configMap,
  createRepo,
  deployment,
  findProgram,
  job,
  privateTemporal,
  temporaryFolder,
  useWorld,
} from '../support/index.ts';

// TIPHYS_TEST_SCREENSHOTS=DIR keeps the pictures; the README's is one of them.
const screenshots = process.env['TIPHYS_TEST_SCREENSHOTS'] ?? temporaryFolder('screenshots');
const temporal = await privateTemporal({ ui: true });
const world = await useWorld({ temporal });
const browser = await chromium.launch({
  executablePath: await findProgram('chromium'),
  args: ['--disable-background-networking'],
});
afterAll(() => Promise.all([browser.close(), temporal.stop()]));
const page = await browser.newPage({ viewport: { width: 1500, height: 1000 } });
page.setDefaultTimeout(90_000);
await page.route(
  (url) => url.hostname !== '127.0.0.1',
  (route) => route.abort(),
);

const argo = (name: string, value: string) => ({ annotations: { [`argocd.argoproj.io/${name}`]: value } });
const shows = (text: string | RegExp) => page.getByText(text).filter({ visible: true }).first().waitFor();
const capture = (name: string) => page.screenshot({ path: join(screenshots, `${name}.png`) });

/** Searches as an engineer would, and opens the first hit. */
async function open(query: string, workflowId: string) {
  await world.until('the search finds it', async () => (await world.temporal.workflow.count(query)).count);
  await page.goto(`${temporal.uiUrl}/namespaces/default/workflows?query=${encodeURIComponent(query)}`);
  await page.getByRole('link', { name: workflowId }).first().click();
  await page.waitForURL(/\/workflows\/.+/);
}

test('a sync shows its trigger, a label for each step, and what it changed', async () => {
  const repo = await createRepo({
    'migrate.yaml': job('migrate', {}, argo('hook', 'PreSync')),
    'settings.yaml': [configMap('settings'), configMap('flags')],
    'web.yaml': deployment('web', {}, argo('sync-wave', '2')),
    'smoke.yaml': job('smoke', {}, argo('hook', 'PostSync')),
  });
  const app = await world.createApp({ name: 'shop', repo });
  await app.untilHealthy();
  const revision = await repo.head();
  const query = `TiphysApp="${world.namespace}/shop" AND TiphysProject="default" AND TiphysCluster="https://kubernetes.default.svc" AND TiphysRevision="${revision}" AND TiphysOutcome="Succeeded"`;
  await open(query, `sync/${world.namespace}/shop`);
  await shows(/created ConfigMap .*\/flags/);
  await shows(/waiting for completion of hook/);
  await capture('timeline');
  await page.getByRole('tab', { name: 'Event History' }).click();
  await page.getByText('Compact').click();
  await page.setViewportSize({ width: 1500, height: 2000 });
  for (const label of ['PreSync wave 0: 1 hook', 'wave 0: 2 resources', 'wave 2: 1 resource'])
    await shows(label);
  await page.setViewportSize({ width: 1500, height: 1000 });
  await capture('history');
  await page.getByRole('tab', { name: 'User Metadata' }).click();
  await expect.poll(frameText, { timeout: 90_000 }).toContain(`automated sync to ${revision.slice(0, 7)}`);
});

/** The UI shows a workflow's summary and details in frames. */
async function frameText() {
  const texts = page.frames().map((frame) =>
    frame
      .locator('body')
      .innerText({ timeout: 1000 })
      .catch(() => ''),
  );
  return (await Promise.all(texts)).join('\n');
}

test('a waiting sync says what it waits for', async () => {
  const repo = await createRepo({
    'db.yaml': deployment('db', { outcome: 'hold' }),
    'late.yaml': configMap('late', {}, argo('sync-wave', '1')),
  });
  const app = await world.createApp({ name: 'stuck', repo });
  await app.until('waits', (found) => found.status?.operationState?.message?.startsWith('waiting'));
  await open(
    `TiphysApp="${world.namespace}/stuck" AND WorkflowType="syncApplication"`,
    `sync/${world.namespace}/stuck`,
  );
  await page.getByRole('tab', { name: 'User Metadata' }).click();
  await expect
    .poll(frameText, { timeout: 90_000 })
    .toContain('waiting for healthy state of apps/Deployment/db');
  await capture('waiting');
});

test("a failed sync shows as failed, with the resource and the API server's reason", async () => {
  const repo = await createRepo({ 'web.yaml': deployment('web', { replicas: -1 }) });
  const app = await world.createApp({ name: 'broken', repo, syncPolicy: {} });
  expect((await app.sync()).phase).toBe('Failed');
  await open(
    `TiphysApp="${world.namespace}/broken" AND ExecutionStatus="Failed"`,
    `sync/${world.namespace}/broken`,
  );
  await shows(/Deployment .*\/web: .*spec\.replicas.*must be greater than or equal to 0/);
  await capture('failed');
});
