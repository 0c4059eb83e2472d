package io.penstock.verbs.internal.abi;

/** The calls of librdmacm. Pointers are addresses; after -1 or null, errno has the cause. */
public interface LibRdmacm {
  long rdma_get_devices(long countOut);

  void rdma_free_devices(long list);

  long rdma_create_event_channel();

  void rdma_destroy_event_channel(long channel);

  int rdma_get_cm_event(long channel, long eventOut);

  int rdma_ack_cm_event(long event);

  int rdma_create_id(long channel, long idOut, long context, int portSpace);

  int rdma_destroy_id(long id);

  int rdma_set_option(long id, int level, int name, long value, long length);

  int rdma_bind_addr(long id, long address);

  int rdma_listen(long id, int backlog);

  int rdma_resolve_addr(long id, long source, long destination, int timeoutMillis);

  int rdma_resolve_route(long id, int timeoutMillis);

  int rdma_create_qp(long id, long pd, long attributes);

  void rdma_destroy_qp(long id);

  int rdma_connect(long id, long parameters);

  int rdma_accept(long id, long parameters);

  int rdma_reject(long id, long privateData, int length);

  int rdma_disconnect(long id);

  int rdma_join_multicast_ex(long id, long attributes, long context);

  int rdma_leave_multicast(long id, long address);
}
