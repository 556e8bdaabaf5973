mod inventories;
mod playbooks;
