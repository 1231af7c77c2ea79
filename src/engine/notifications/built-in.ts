import type { Message } from './formats.ts';

const CONDITIONS = {
  'on-rollout-awaiting-approval': [
    "event.action == 'rollout' and event.outcome == 'AwaitingApproval'",
    'awaits approval',
  ],
  'on-rollout-failed': ["event.action == 'rollout' and event.outcome == 'Failed'", 'failed to roll out'],
  'on-rollout-completed': ["event.action == 'rollout' and event.outcome == 'Complete'", 'has rolled out'],
  'on-deletion-awaiting-confirmation': [
    "event.action == 'confirm' and event.outcome == 'Waiting'",
    'awaits the confirmation of a deletion',
  ],
  'on-rolled-back': ["event.action == 'rollback' and event.outcome == 'Succeeded'", 'was rolled back'],
  'on-hold-ended': ["event.action == 'unhold'", 'is no longer held'],
} as const;

/** What `subscribe.SERVICE` means when the settings have no `defaultTriggers`. */
export const OWN_TRIGGERS: readonly string[] = Object.keys(CONDITIONS);

/** The template of `tiphys notify test`. */
export const SAMPLE = 'tiphys-test';

/** A key of a template's `webhook` that applies to every webhook without a key of its own. */
export const ANY_WEBHOOK = '*';

/** Three lines: what happened, with its reason and actor; the sentence of `tiphys app why`; and the link. */
function templateOf(news: string): Message {
  const title = `{{ .app.metadata.name }} ${news}`;
  const gather = [
    `{{ $text := print .app.metadata.name " ${news}" }}`,
    '{{ with .event.reason }}{{ $text = print $text ": " . }}{{ end }}',
    '{{ with .event.actor }}{{ $text = print $text " (" . ")" }}{{ end }}',
    '{{ with .why }}{{ $text = print $text "\\n" . }}{{ end }}',
    '{{ $text = print $text "\\n" .link }}',
  ].join('');
  // Slack and HTML take <…> for markup, and a reason is text that someone typed.
  const escaped = '{{ $text | replace "&" "&amp;" | replace "<" "&lt;" | replace ">" "&gt;" }}';
  const json = '{{ dict "text" $text "link" .link "event" .event | toRawJson }}';
  return {
    message: `${gather}{{ if .isMarkup }}${escaped}{{ else }}{{ $text }}{{ end }}`,
    email: { subject: title },
    webhook: { [ANY_WEBHOOK]: { method: 'POST', body: gather + json } },
  };
}

/** Tiphys's own triggers and their texts, as keys of the ConfigMap. A key of the same name there replaces one. */
export const BUILT_IN: Readonly<Record<string, string>> = Object.fromEntries([
  ...Object.entries(CONDITIONS).flatMap(([trigger, [when, news]]) => {
    const template = trigger.replace('on-', 'tiphys-');
    return [
      [`trigger.${trigger}`, JSON.stringify([{ when, send: [template] }])],
      [`template.${template}`, JSON.stringify(templateOf(news))],
    ] as const;
  }),
  [`template.${SAMPLE}`, JSON.stringify(templateOf('sends a test message'))],
]);
