import { readFileSync, statSync } from 'node:fs';
import { decodeText, SIZE_LIMIT } from '../../yaml/read.ts';

const TEXT_FILE = /\.(?:ya?ml|json|tpl|jsonnet|libsonnet)$/i;
const ANY_KIND = /kind["']?\s*:\s*["']?(?:Application|ApplicationSet|AppProject)\b/;
/** Argo CD's CRDs also name these kinds, but not at the top level. */
const TOP_KIND = /^kind:\s*["']?(?:Application|ApplicationSet|AppProject)\b/m;
const QUOTED_KIND = /["'](?:Application|ApplicationSet|AppProject)["']/;
/** The published `argocd-apps` chart, which generates apps from its values. */
const APPS_CHART = /name:\s*["']?argocd-apps\b/;

export function textOf(file: string): string {
  const stats = statSync(file, { throwIfNoEntry: false });
  return stats?.isFile() && stats.size <= SIZE_LIMIT ? decodeText(readFileSync(file)) : '';
}

/** Whether a file may define an app, set or project. A false positive only costs one extra rendering. */
export function mayDefineApps(file: string): boolean {
  const text = TEXT_FILE.test(file) ? textOf(file) : '';
  if (file.endsWith('/Chart.yaml')) return APPS_CHART.test(text);
  if (!text.includes('argoproj.io')) return false;
  if (file.endsWith('sonnet')) return QUOTED_KIND.test(text);
  return (text.includes('CustomResourceDefinition') ? TOP_KIND : ANY_KIND).test(text);
}
