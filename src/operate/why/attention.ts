/** How urgently an app needs attention, the most urgent first. */
export const URGENCIES = ['failing', 'waiting', 'drifted', 'busy', 'fine'] as const;
export type Urgency = (typeof URGENCIES)[number];

/** An app that is busy or fine needs no intervention. */
export function needsAttention(urgency: Urgency): boolean {
  return urgency !== 'busy' && urgency !== 'fine';
}

export function byUrgency(a: { readonly urgency: Urgency }, b: { readonly urgency: Urgency }): number {
  return URGENCIES.indexOf(a.urgency) - URGENCIES.indexOf(b.urgency);
}
