/** Who a peer is. */
@NullMarked
package io.penstock.security;

import org.jspecify.annotations.NullMarked;
