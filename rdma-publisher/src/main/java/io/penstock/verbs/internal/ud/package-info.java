/**
 * PortProvider for messages without a connection: unreliable datagram queue pairs, groups and SIDR.
 */
@NullMarked
package io.penstock.verbs.internal.ud;

import org.jspecify.annotations.NullMarked;
