// Calls the API through the types that openapi-typescript makes of its document. It must need no cast.
import createClient from 'openapi-fetch'
import type { paths } from './api.js'

declare const process: { argv: string[] }
const [baseUrl, key] = process.argv.slice(2)
const api = createClient<paths>({ baseUrl, headers: { Authorization: `Bearer ${key}` } })

await api.POST('/api/v1/events', { body: { events: [{ user: 7, event: 'open' }, { user: 'ada', event: 'open' }] } })
const checkin = await api.POST('/api/v1/users/{id}/checkins', { params: { path: { id: 'ada' } }, body: {} })
await api.PUT('/api/v1/flags/{key}', { params: { path: { key: 'new' } }, body: { enabled: true, percent: 10, allow: ['ada', 7] } })
const flags = await api.GET('/api/v1/flags')
const retention = await api.GET('/api/v1/reports/retention', { params: { query: { event: 'open', periods: 7 } } })
const events = await api.GET('/api/v1/events')
console.log(
  checkin.response.status,
  flags.data?.flags.map((flag) => flag.key).join(),
  retention.data?.cohorts.reduce((sum, cohort) => sum + cohort.size, 0),
  events.data?.events.map((event) => event.name).join(),
)

export function mistakes() {
  // @ts-expect-error A user's ID is a string or an integer.
  api.POST('/api/v1/events', { body: { events: [{ user: true }] } })
}
