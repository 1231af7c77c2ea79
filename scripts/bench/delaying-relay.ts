// Makes a loopback port seem far away. Usage: delaying-relay.ts PORT TARGET_PORT ROUND_TRIP_MS
// It passes bytes on unread, so TLS and HTTP/2 stay between the two ends. It limits no bandwidth and loses nothing.
import { connect, createServer, type Socket } from 'node:net';
import { LOOPBACK } from '../../src/dev/sandbox/ports.ts';

const [port = 0, targetPort = 0, roundTripMs = 0] = process.argv.slice(2).map(Number);
const options = { host: LOOPBACK, noDelay: true, allowHalfOpen: true };

/** Timers of one length fire in the order in which they were set. */
const onArrival = (deliver: () => void): void => void setTimeout(deliver, roundTripMs / 2);

function carry(from: Socket, to: Socket): void {
  from.on('data', (bytes) => onArrival(() => to.write(bytes)));
  from.on('end', () => onArrival(() => to.end()));
}

createServer(options, (client) => {
  const server = connect({ ...options, port: targetPort });
  client.on('error', () => onArrival(() => server.destroy()));
  server.on('error', () => onArrival(() => client.destroy()));
  carry(server, client);
  // TCP's handshake takes a round trip before the first byte leaves.
  setTimeout(carry, roundTripMs, client, server);
}).listen(port, LOOPBACK, () => console.log('relaying'));
