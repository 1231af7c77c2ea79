#!/usr/bin/env node
// The argocd CLI runs `argocd-NAME` from PATH for `argocd NAME …`.
import { main } from './main.ts';

await main(process.argv.slice(2));
