"""From a request to stored cells: the plan, its tasks, and the workers that do them."""
