import { z } from 'zod';

/** Like Argo CD, accept a bare number or boolean for a string field. */
const scalar = z.union([z.string(), z.number(), z.bigint(), z.boolean()]).transform(String);
const text = scalar.optional();
const texts = z.array(scalar).optional();
const flag = z.boolean().optional();

function textFields<const Name extends string>(...names: Name[]): Record<Name, typeof text> {
  return Object.fromEntries(names.map((name) => [name, text])) as Record<Name, typeof text>;
}

/** Argo CD's connection and retry settings. They are accepted and have no effect, because delivery has its own. */
const tuning = textFields(
  'maxIdleConns',
  'maxIdleConnsPerHost',
  'maxConnsPerHost',
  'idleConnTimeout',
  'retryWaitMin',
  'retryWaitMax',
  'retryMax',
);
const overHttp = { ...tuning, insecureSkipVerify: flag };

/** The value of `service.TYPE`, by type. Here and below, a field that is not listed is reported and left out. */
export const SERVICE_SCHEMAS = {
  webhook: z.strictObject({
    ...overHttp,
    url: scalar,
    headers: z.array(z.strictObject({ name: scalar, value: scalar })).optional(),
    basicAuth: z.strictObject(textFields('username', 'password')).optional(),
  }),
  slack: z.strictObject({
    ...overHttp,
    ...textFields('username', 'icon', 'apiURL', 'signingSecret'),
    token: scalar,
    channels: texts,
    disableUnfurl: flag,
  }),
  email: z.strictObject({
    ...textFields('username', 'password'),
    host: scalar,
    port: z.coerce.number().int().min(1).max(65_535),
    from: scalar,
    html: flag,
    insecure_skip_verify: flag,
  }),
  github: z.strictObject({
    ...overHttp,
    appID: scalar,
    installationID: scalar,
    privateKey: scalar,
    enterpriseBaseURL: text,
  }),
  'teams-workflows': z.strictObject({ ...overHttp, recipientUrls: z.record(z.string(), scalar) }),
};

export type ServiceType = keyof typeof SERVICE_SCHEMAS;
export type ServiceOptions<Type extends ServiceType> = z.infer<(typeof SERVICE_SCHEMAS)[Type]>;
export type Service = { [Type in ServiceType]: { type: Type; options: ServiceOptions<Type> } }[ServiceType];

const githubSchema = z.strictObject({
  ...textFields('repoURLPath', 'revisionPath'),
  status: z.strictObject(textFields('state', 'label', 'targetURL')).optional(),
  deployment: z
    .strictObject({
      ...textFields('state', 'environment', 'environmentURL', 'logURL', 'reference'),
      requiredContexts: texts,
      autoMerge: flag,
      transientEnvironment: flag,
    })
    .optional(),
  pullRequestComment: z.strictObject(textFields('content', 'commentTag')).optional(),
});

/** The value of `template.NAME`, and also the message that it gives. The parts for other services are dropped. */
export const templateSchema = z.object({
  message: text,
  email: z.strictObject(textFields('subject', 'body')).optional(),
  webhook: z.record(z.string(), z.strictObject(textFields('method', 'path', 'body'))).optional(),
  slack: z
    .strictObject({
      ...textFields('username', 'icon', 'attachments', 'blocks', 'groupingKey', 'deliveryPolicy'),
      notifyBroadcast: flag,
    })
    .optional(),
  github: githubSchema.optional(),
  'teams-workflows': z
    .strictObject({
      ...textFields('title', 'summary', 'text', 'themeColor', 'template', 'adaptiveCard'),
      ...textFields('facts', 'sections', 'potentialAction'),
    })
    .optional(),
});

export type Message = z.infer<typeof templateSchema>;

export const triggerSchema = z.array(
  z.strictObject({ ...textFields('when', 'oncePer', 'description'), send: texts }),
);
export const namesSchema = z.array(scalar);
export const contextSchema = z.record(z.string(), scalar);
export const subscriptionsSchema = z.array(
  z.strictObject({ recipients: texts, triggers: texts, selector: text }),
);

/** The annotation `notifications.argoproj.io/subscriptions`. */
export const annotatedSchema = z.array(
  z.strictObject({
    trigger: texts,
    destinations: z.array(z.strictObject({ service: scalar, recipients: texts })).optional(),
  }),
);
