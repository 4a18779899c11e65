// Sends 14 small messages and a large one in one batch, with Segment's own library.
import { Analytics } from '@segment/analytics-node'

const [host, writeKey] = process.argv.slice(2)
const analytics = new Analytics({ host, writeKey, flushAt: 15 })
analytics.on('error', (error) => console.log('failed:', error.reason))
for (let n = 0; n < 14; n++) analytics.track({ userId: `user ${n}`, event: 'Small' })
// The library's own check of a message's size lets plain letters through.
analytics.track({ userId: 'large', event: 'Large', properties: { text: 'x'.repeat(33_000) } })
await analytics.closeAndFlush()
