// `npm run test:fast`: the tests that need no build, no server and no other program. `npm test` runs them too.
import { defineConfig } from 'vitest/config';
import { RULES } from './vitest.config.ts';

export default defineConfig({
  plugins: RULES.plugins,
  test: {
    ...RULES.test,
    maxWorkers: 2,
    include: [
      'test/{activities,engine,model,scripting,ui,worker}/*.test.ts',
      'test/{apply/patch-properties,chaos/checker,chaos/events,generators/expand,render/parsers,yaml/read}.test.ts',
      'test/template/{engine,expr}.test.ts',
      'test/operate/{headline,requests,rollback,status}.test.ts',
    ],
  },
});
