"""Voxelwise encoding models: from stories to features, designs, ridge fits and scores."""
