// Prints a flag as OpenFeature's browser provider sees it: at first, and once more when the server says that it has changed.
import { OFREPWebProvider } from '@openfeature/ofrep-web-provider'
import { OpenFeature, ProviderEvents } from '@openfeature/web-sdk'

const [baseUrl, key] = process.argv.slice(2)
await OpenFeature.setContext({ targetingKey: 'ada', app_version: '2.10' })
await OpenFeature.setProviderAndWait(new OFREPWebProvider({ baseUrl, headers: [['Authorization', `Bearer ${key}`]], cacheMode: 'disabled' }))
const value = () => OpenFeature.getClient().getStringValue('colour', 'default')
const first = value()
const changed = new Promise((done) => OpenFeature.addHandler(ProviderEvents.ConfigurationChanged, () => value() !== first && done()))
setTimeout(() => process.exit(1), 20000).unref()
setTimeout(console.log, 500, first) // by then the stream is open
await changed
console.log(value())
await OpenFeature.close()
