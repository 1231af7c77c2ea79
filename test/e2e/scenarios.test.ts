import { beforeAll, describe, test } from 'vitest';
import { openJournal } from '../scenarios/journal.ts';
import { bySettings, play } from '../scenarios/play.ts';
import { SCENARIOS } from '../scenarios/table/index.ts';
import { useWorld } from '../support/index.ts';

const world = await useWorld();
const journal = await openJournal(world.client);

describe.each(bySettings(SCENARIOS))('with argocd-cm $settings', ({ settings, scenarios }) => {
  beforeAll(() => world.setSettings(settings));
  test.concurrent.for(scenarios.map((scenario) => [scenario.name, scenario] as const))(
    '%s',
    async ([, scenario], { expect }) => {
      const { faults } = await play({ world, journal, controller: 'tiphys' }, scenario);
      expect(faults).toEqual([]);
    },
  );
});
