/** 24 days. A longer timer overflows, and fires at once. */
export const MAX_TIMEOUT_MS: number = 2_147_483_000;
/** Even a timeout of zero leaves time for one try. */
export const MIN_TIMEOUT_MS: number = 50;
