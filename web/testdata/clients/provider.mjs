// Prints a flag as OpenFeature's browser provider sees it: at first, and after a refresh for each line of input.
import { createInterface } from 'node:readline'
import { OFREPWebProvider } from '@openfeature/ofrep-web-provider'
import { OpenFeature } from '@openfeature/web-sdk'

const [baseUrl, key] = process.argv.slice(2)
await OpenFeature.setContext({ targetingKey: 'ada' })
await OpenFeature.setProviderAndWait(new OFREPWebProvider({ baseUrl, headers: [['Authorization', `Bearer ${key}`]], cacheMode: 'disabled' }))
const print = () => console.log(OpenFeature.getClient().getBooleanValue('keen', false))
print()
for await (const page of createInterface({ input: process.stdin })) {
  await OpenFeature.setContext({ targetingKey: 'ada', page })
  print()
}
await OpenFeature.close()
