import { QueryClient, QueryClientProvider } from '@tanstack/react-query';
import { createRoot } from 'react-dom/client';
import { takeToken } from './client.ts';
import { Shell } from './shell/shell.tsx';
import { applyTheme, storedTheme } from './shell/theme.tsx';
import './styles/index.css';

applyTheme(storedTheme());

// The server may be on this machine, so queries run even when the browser is offline. Polling replaces retries.
const queries = new QueryClient({
  defaultOptions: { queries: { retry: false, networkMode: 'always' }, mutations: { networkMode: 'always' } },
});

void takeToken().then(() =>
  createRoot(document.getElementById('root') ?? document.body).render(
    <QueryClientProvider client={queries}>
      <Shell />
    </QueryClientProvider>,
  ),
);
