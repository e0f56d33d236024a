import type { NativeConnection } from '@temporalio/worker';
import type { SearchAttribute } from '../src/model/search-attributes.js';
import { SEARCH_ATTRIBUTES } from '../src/model/search-attributes.js';

const KEYWORD = 2;
const RETENTION_SECONDS = 30 * 86_400;

/** Returns those of Improve's search attributes that the namespace has, having added them if it may. */
export async function prepareNamespace(
  connection: NativeConnection,
  namespace: string,
  isOurs: boolean,
): Promise<SearchAttribute[]> {
  const { workflowService, operatorService } = connection;
  const { config } = await workflowService.describeNamespace({ namespace });
  if (isOurs && Number(config?.workflowExecutionRetentionTtl?.seconds) < RETENTION_SECONDS) {
    const longer = { workflowExecutionRetentionTtl: { seconds: RETENTION_SECONDS as never } };
    await workflowService.updateNamespace({ namespace, config: longer });
  }
  try {
    const { customAttributes } = await operatorService.listSearchAttributes({ namespace });
    const missing = SEARCH_ATTRIBUTES.filter((name) => !customAttributes[name]);
    const searchAttributes = Object.fromEntries(missing.map((name) => [name, KEYWORD]));
    if (missing.length) await operatorService.addSearchAttributes({ namespace, searchAttributes });
    return [...SEARCH_ATTRIBUTES];
  } catch (error) {
    if (isOurs) throw error;
    // A managed cluster lets only its administrator list and add them. A search still tells which are there.
    const isThere = (name: string) => workflowService.countWorkflowExecutions({ namespace, query: `${name}="x"` });
    const found = await Promise.allSettled(SEARCH_ATTRIBUTES.map(isThere));
    const missing = SEARCH_ATTRIBUTES.filter((_, at) => found[at]?.status === 'rejected');
    if (missing.length)
      console.warn(`Add these search attributes, of type Keyword, to ${namespace}: ${missing.join(', ')}.`);
    return SEARCH_ATTRIBUTES.filter((name) => !missing.includes(name));
  }
}
