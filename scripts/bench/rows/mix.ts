import { mixedApps, namesOf } from '../sources.ts';
import { median, openWorks, type Rows, warmUp } from '../works.ts';

/** Helm and Kustomize apps with a workload and a hook, on the home cluster. */
export const mixRows: Rows = async ({ track, scaled, record }) => {
  const names = namesOf('mix', scaled(50));
  const count = names.length;
  const works = await openWorks(track, mixedApps);
  await warmUp(track);
  record(`Helm and Kustomize: ${count} new apps`, await works.deploy(names));
  record(`Helm and Kustomize: one commit changes all ${count}`, await works.change(names));
  record(
    `Helm and Kustomize: one commit changes 1 of ${count}, all refreshed`,
    await median(names.slice(0, 3), (name) => works.change([name], names)),
  );
};
