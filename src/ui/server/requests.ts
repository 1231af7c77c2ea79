import type { Context } from 'hono';
import type { z } from 'zod';
import type { Application } from '../../model/application.ts';
import { describeIssues } from '../../model/schema.ts';
import { findApp } from '../../operate/apps.ts';
import type { Installation } from '../../operate/installation.ts';
import { ProblemError } from './problem.ts';

export function parsed<Value>(schema: z.ZodType<Value>, value: unknown): Value {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  throw new ProblemError('invalid', `the request is not valid: ${describeIssues(result.error)}`);
}

export async function bodyOf<Value>(context: Context, schema: z.ZodType<Value>): Promise<Value> {
  return parsed(schema, await context.req.json().catch(() => undefined));
}

/** `NAMESPACE/NAME` of the route's app or set. */
export function subjectOf(context: Context): string {
  return `${context.req.param('namespace')}/${context.req.param('name')}`;
}

export async function appOf(installation: Installation, context: Context): Promise<Application> {
  const app = await findApp(installation, subjectOf(context));
  if (app === undefined) throw new ProblemError('missing', `there is no Application ${subjectOf(context)}`);
  return app;
}
