import type { NativeConnection } from '@temporalio/worker';
import { SEARCH_ATTRIBUTES } from '../src/model/search-attributes.js';

const KEYWORD = 2;
const RETENTION_SECONDS = 30 * 86_400;

/** Returns whether workflows may set Improve's search attributes. Setting an unknown one would stall them. */
export async function prepareNamespace(
  connection: NativeConnection,
  namespace: string,
  isOurs: boolean,
): Promise<boolean> {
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
    return true;
  } catch (error) {
    if (isOurs) throw error;
    // A managed cluster may not let a worker do this.
    console.warn(`Runs will have no search attributes: ${error}`);
    return false;
  }
}
