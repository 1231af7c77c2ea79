// Joins loopback ports of two network namespaces through Unix sockets. Usage: relay.ts inside|outside DIR PORT…
import { connect, createServer } from 'node:net';
import { join } from 'node:path';

const [side, dir = '', ...ports] = process.argv.slice(2);

await Promise.all(
  ports.map((port) => {
    const socket = { path: join(dir, port) };
    const loopback = { host: '127.0.0.1', port: Number(port) };
    const [from, to] = side === 'inside' ? [loopback, socket] : [socket, loopback];
    const server = createServer({ noDelay: true }, (client) => {
      const upstream = connect({ ...to, noDelay: true });
      client.on('error', () => upstream.destroy()).pipe(upstream);
      upstream.on('error', () => client.destroy()).pipe(client);
    });
    return new Promise<void>((resolve) => server.listen(from, resolve));
  }),
);
console.log('relaying');
