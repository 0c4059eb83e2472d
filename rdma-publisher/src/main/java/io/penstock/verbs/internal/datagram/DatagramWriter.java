package io.penstock.verbs.internal.datagram;

import io.penstock.verbs.internal.ud.PortProvider;

/** Writes datagrams into a port's send queue, which all its destinations share. */
final class DatagramWriter {
  private final PortProvider.QueuePort port;
  private final EnvelopeCodec codec;
  private final PortCounters counters;
  private final Runnable wake;

  DatagramWriter(
      PortProvider.QueuePort port, EnvelopeCodec codec, PortCounters counters, Runnable wake) {
    this.port = port;
    this.codec = codec;
    this.counters = counters;
    this.wake = wake;
  }

  /** Returns how many more datagrams the send queue takes now. */
  int room() {
    return port.room();
  }

  void checkLength(long length) {
    codec.checkLength(length, "a datagram");
  }

  /** Writes one datagram, for which there must be room. */
  void write(
      PortProvider.Path path, int id, long session, long sequence, byte[] message, byte[] to) {
    int length = codec.write(Envelope.Type.DATAGRAM, id, session, sequence, message, to);
    path.send(codec.frame(), length);
    counters.sent++;
    // Only the port's next poll posts the frame to the device, and the port may be idle now.
    wake.run();
  }
}
