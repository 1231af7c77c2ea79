import { awaits, decidedBy, type Operator } from '../shapes.ts';
import { all, type Description, isFalse, isTrue, not } from '../signs.ts';

/** Reasons for Ready=False that lead to an issuance. A new certificate has one just before Issuing becomes True. */
const TO_BE_ISSUED = [
  'DoesNotExist',
  'MissingData',
  'InvalidKeyPair',
  'SecretMismatch',
  'IncorrectIssuer',
  'RequestChanged',
  'Expired',
  'InProgress',
  'Pending',
];

const CERTIFICATE: Description = {
  busy: [isTrue('Issuing')],
  degraded: [
    all(isFalse('Issuing'), not(isTrue('Ready'))),
    all(isFalse('Ready'), not(isFalse('Ready', ...TO_BE_ISSUED))),
  ],
  struggling: [isFalse('Ready')],
  healthy: [isTrue('Ready')],
};

export const certManager: Operator = {
  name: 'cert-manager',
  groups: {
    'cert-manager.io': {
      Certificate: CERTIFICATE,
      'Issuer ClusterIssuer': decidedBy('Ready'),
      CertificateRequest: {
        degraded: [isTrue('Denied'), isTrue('InvalidRequest'), isFalse('Ready', 'Failed')],
        healthy: [isTrue('Ready')],
      },
    },
    'certmanager.k8s.io': { Certificate: CERTIFICATE, 'Issuer ClusterIssuer': decidedBy('Ready') },
    'trust.cert-manager.io': { Bundle: { ...awaits('Synced'), struggling: [isFalse('Synced')] } },
  },
};
