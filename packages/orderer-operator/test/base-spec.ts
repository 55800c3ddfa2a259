/** The fields that every spec needs. */
export const BASE = {
  license: { accept: true },
  version: '2.5.16',
  domain: 'cluster.test',
  mspID: 'OrdererMSP',
  orgName: 'OrdererOrg',
  ordererType: 'etcdraft',
  useChannelLess: true,
};
