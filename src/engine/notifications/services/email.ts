import { createTransport } from 'nodemailer';
import { fieldAt, textAt } from '../../../formats/fields.ts';
import { secureContextOf } from '../../../http/trust.ts';
import { SendError, type Sender, TIMEOUT_MS } from './types.ts';

export const sendEmail: Sender<'email'> = async (options, { message, recipient, key, certificates }) => {
  const { host, port, username: user, password: pass } = options;
  const transport = createTransport({
    host,
    port,
    secure: port === 465,
    // As with Go's client, a password goes in the clear only to this machine.
    requireTLS: Boolean(user) && !['localhost', '127.0.0.1', '::1'].includes(host),
    auth: user ? { user, pass } : undefined,
    tls: {
      rejectUnauthorized: options.insecure_skip_verify !== true,
      secureContext: secureContextOf({ extraCa: certificates[host] }),
    },
    connectionTimeout: TIMEOUT_MS,
    greetingTimeout: TIMEOUT_MS,
    socketTimeout: TIMEOUT_MS,
  });
  try {
    const { rejected } = await transport.sendMail({
      from: options.from,
      to: recipient,
      subject: message.email?.subject,
      [options.html ? 'html' : 'text']: message.email?.body || message.message,
      messageId: `<${key}@tiphys.io>`,
    });
    if (rejected.length > 0)
      throw new SendError(`${host} refused ${rejected.length} of the addresses, and took the others`, {
        isFinal: true,
      });
  } catch (error) {
    if (error instanceof SendError) throw error;
    const [code, reply] = [textAt(error, 'code'), Number(fieldAt(error, 'responseCode'))];
    // A 5xx reply is permanent (RFC 5321), but 53x is about the login, which can be fixed while the mail waits.
    const isFinal =
      ['EENVELOPE', 'EMESSAGE'].includes(code) && !(reply < 500 || (reply >= 530 && reply < 540));
    throw new SendError(`${host}:${port} did not take the mail (${code}${reply ? ` ${reply}` : ''})`, {
      isFinal,
    });
  } finally {
    transport.close();
  }
};
