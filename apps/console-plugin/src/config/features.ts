import type { Spec } from '../api.ts';
import { FEATURES, type Feature } from '../tables/types.ts';

export function featuresOf(spec: Spec): Feature[] {
  const { features, privileged } = spec.agent.ebpf;
  const { addZone, multiClusterDeployment, subnetLabels, advanced } = spec.processor;
  const on: Record<Feature, boolean> = {
    pktDrop: seesKernelDrops(spec) || features.includes('NetworkEvents'),
    dnsTracking: features.includes('DNSTracking'),
    flowRTT: features.includes('FlowRTT'),
    networkEvents: features.includes('NetworkEvents'),
    packetTranslation: features.includes('PacketTranslation'),
    udnMapping: features.includes('UDNMapping'),
    multiNetworks: features.includes('UDNMapping') || privileged || advanced.secondaryNetworks.length > 0,
    ipsec: features.includes('IPSec'),
    tlsTracking: features.includes('TLSTracking'),
    multiCluster: multiClusterDeployment,
    zones: addZone,
    subnetLabels:
      (subnetLabels.autoDetect ?? subnetLabels.openShiftAutoDetect ?? true) || subnetLabels.customLabels.length > 0,
  };
  return FEATURES.filter((feature) => on[feature]);
}

/** The kernel's drop tracepoint needs privileges: the agent's own, or those of the eBPF manager that loads it. */
export function seesKernelDrops({ agent }: Spec): boolean {
  const { features, privileged } = agent.ebpf;
  return features.includes('PacketDrop') && (privileged || features.includes('EbpfManager'));
}
