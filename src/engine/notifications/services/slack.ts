import { LogLevel, WebAPIPlatformError, WebAPIRequestError, WebClient } from '@slack/web-api';
import { fetchFor } from './http.ts';
import { jsonOrNothing, SendError, type Sender } from './types.ts';

/** Slack's errors about the message itself. Any other, such as `not_in_channel`, can be fixed while it waits. */
const FINAL =
  /^(?:invalid_(?:blocks|attachments|arguments|metadata)|msg_|no_text|too_many_attachments|message_not_found)/;

export const sendSlack: Sender<'slack'> = async (options, sending) => {
  const { message, recipient, thread, key } = sending;
  const { attachments, blocks, groupingKey, notifyBroadcast, deliveryPolicy, ...own } = message.slack ?? {};
  const client = new WebClient(options.token, {
    slackApiUrl: options.apiURL,
    fetch: fetchFor(options, sending),
    retryConfig: { retries: 0 },
    logLevel: LogLevel.ERROR,
  });
  const icon = own.icon || options.icon;
  const content = {
    text: message.message,
    attachments: jsonOrNothing(attachments),
    blocks: jsonOrNothing(blocks),
  };
  const post = {
    ...content,
    channel: recipient,
    username: own.username || options.username,
    [icon?.startsWith(':') ? 'icon_emoji' : 'icon_url']: icon,
    ...(thread && { thread_ts: thread.ts, reply_broadcast: notifyBroadcast }),
    ...(options.disableUnfurl && { unfurl_links: false, unfurl_media: false }),
    metadata: { event_type: 'tiphys_notification', event_payload: { key } },
  };
  try {
    const posted =
      thread && deliveryPolicy === 'Update' ? undefined : await client.apiCall('chat.postMessage', post);
    if (thread && deliveryPolicy?.endsWith('Update'))
      await client.apiCall('chat.update', { ...content, ...thread });
    const { channel = recipient, ts = '' } = (posted ?? {}) as { channel?: string; ts?: string };
    return groupingKey && !thread ? { channel, ts } : undefined;
  } catch (error) {
    if (!(error instanceof WebAPIPlatformError))
      throw error instanceof WebAPIRequestError ? error.original : error;
    const code = /^\w{1,60}$/.test(error.data.error) ? error.data.error : 'an error';
    throw new SendError(`Slack answered ${code}`, { isFinal: FINAL.test(code) });
  }
};
