import { BlockList, isIP } from 'node:net';

function isInRange(host: string, range: string): boolean {
  const [address = '', bits] = range.split('/');
  const family = isIP(address);
  if (family === 0 || family !== isIP(host)) return false;
  const [type, widest] = family === 4 ? (['ipv4', 32] as const) : (['ipv6', 128] as const);
  if (bits !== undefined && !(/^\d+$/.test(bits) && Number(bits) <= widest)) return false;
  const list = new BlockList();
  list.addSubnet(address, Number(bits ?? widest), type);
  return list.check(host, type);
}

function isExempt(host: string, port: string, entry: string): boolean {
  if (entry === '*' || isInRange(host, entry)) return true;
  const [, name = '', onlyPort = port] = /^\[?(.*?)\]?(?::(\d+))?$/.exec(entry) ?? [];
  const domain = name.replace(/^\*(?=\.)/, '');
  if (domain === '' || onlyPort !== port) return false;
  if (isIP(host) !== 0) return isInRange(host, domain);
  return domain.startsWith('.') ? host.endsWith(domain) : host === domain || host.endsWith(`.${domain}`);
}

/**
 * The proxy that kubectl would take from the environment. undici's own logic is not used: it does not support CIDR
 * ranges in `NO_PROXY`, which is how a cluster's service network is excluded, and it also proxies loopback addresses.
 */
export function proxyFromEnvironment(url: URL, env: NodeJS.ProcessEnv = process.env): string | undefined {
  const variable = (name: string): string => env[name] || env[name.toLowerCase()] || '';
  const secure = url.protocol === 'https:';
  const proxy = variable(secure ? 'HTTPS_PROXY' : 'HTTP_PROXY');
  const host = url.hostname.replace(/^\[|\]$/g, '');
  const port = url.port || (secure ? '443' : '80');
  const exempt = `127.0.0.0/8,::1,${variable('NO_PROXY')}`.toLowerCase().split(',');
  if (proxy === '' || host === 'localhost' || exempt.some((entry) => isExempt(host, port, entry.trim())))
    return undefined;
  return proxy.includes('://') ? proxy : `http://${proxy}`;
}
