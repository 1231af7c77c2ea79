#!/usr/bin/env node
// The entry point as an argocd plugin: for `argocd NAME …`, the argocd CLI runs `argocd-NAME` from PATH.
import { main } from './main.ts';

await main(process.argv.slice(2));
